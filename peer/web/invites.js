// Creating, listing and cancelling invites.

import { callApi, getJson } from "./api.js";
import { notifyChange } from "./changes.js";
import { renderAction, renderSection } from "./components.js";
import { confirmAction, openDialog, renderButtons } from "./dialog.js";
import { h, replaceContent } from "./dom.js";
import { formatDate, getMemberName } from "./format.js";
import { renderField, renderForm, renderSelect } from "./forms.js";
import { renderMessage } from "./messages.js";

const DAY_SECONDS = 86400;
const LIFETIMES = [
  [1, "1 day"],
  [14, "2 weeks"],
  [90, "3 months"],
];
const USES = [
  ["", "Anyone who has it"],
  [1, "One person"],
  [5, "Up to 5 people"],
];
const INACTIVE_STATES = ["left", "paused", "removed", "duplicated"];

export async function loadInvites({ peer, open, state }) {
  const [{ invites }, { members, may_remove }] = await Promise.all([
    getJson("/invites"),
    getJson("/members"),
  ]);
  const membersById = new Map(members.map((member) => [member.peer, member]));
  const getName = (id) => (id === peer ? "you" : getMemberName(membersById.get(id) ?? { peer: id }));
  return {
    isOpenNetwork: open,
    mayInvite: !INACTIVE_STATES.includes(state),
    invites: invites
      .filter((invite) => invite.state === "open")
      .map((invite) => ({
        ...invite,
        inviter: getName(invite.inviter),
        joined: invite.joined.map(getName),
        mayRevoke: may_remove || invite.inviter === peer,
      })),
  };
}

export const renderInvites = ({ invites, isOpenNetwork, mayInvite }) =>
  renderSection(
    "Invites",
    h(
      "p.muted",
      mayInvite
        ? "Whoever has an invite can join, so send it privately."
        : "You cannot invite anyone just now.",
    ),
    h(
      "div.tools",
      mayInvite && h("button.primary", { onclick: () => openInviteDialog(isOpenNetwork) }, "Invite a friend"),
    ),
    invites.length > 0 && [h("h3", "Invites that still work"), h("ul.lines", invites.map(renderInvite))],
  );

function renderInvite({ id, inviter, issued, expires, uses, joined, mayRevoke }) {
  const confirmRevoke = () =>
    confirmAction(
      "Cancel this invite?",
      "Nobody else can join with it. Those who have already joined stay.",
      "Cancel the invite",
      () => callApi("DELETE", `/invites/${id}`),
    );
  const usage = joined.length ? ["Used by ", h("bdi", joined.join(", "))] : "Not used yet";
  return h(
    "li",
    { "data-row": id },
    h(
      "div",
      h("p", "From ", h("bdi", inviter), `, ${formatDate(issued)}`),
      h("p.muted.byline", usage, uses && ` (at most ${uses})`, `. Works until ${formatDate(expires)}.`),
    ),
    mayRevoke && renderAction("Cancel invite", `from ${inviter}, ${formatDate(issued)}`, confirmRevoke),
  );
}

function openInviteDialog(isOpenNetwork) {
  openDialog("Invite a friend", (close) => {
    async function createInvite({ days, uses }, form) {
      const body = isOpenNetwork ? {} : { expires_in: days * DAY_SECONDS, uses: uses ? Number(uses) : null };
      const invite = await callApi("POST", "/invites", { body });
      const container = form.parentNode;
      replaceContent(container, renderNewInvite(invite, close));
      container.querySelector("textarea").focus();
      notifyChange();
    }
    return renderForm(
      createInvite,
      isOpenNetwork
        ? h("p.muted", "Anyone may join this club, so its invites do not expire.")
        : h(
            "div.row",
            renderField("Who can use it", renderSelect({ name: "uses" }, USES)),
            renderField("Works for", renderSelect({ name: "days" }, LIFETIMES, 14)),
          ),
      renderButtons(close, h("button.primary", "Create the invite")),
    );
  });
}

function renderNewInvite({ invite, warning }, close) {
  const textArea = h("textarea.id", { readonly: true, rows: 4, onfocus: () => textArea.select() }, invite);
  const result = h("p.muted", { role: "status" });
  const copyInvite = async () => {
    textArea.select();
    // Browsers offer the clipboard only to pages on this machine or on HTTPS.
    const isCopied = await navigator.clipboard?.writeText(invite).then(
      () => true,
      () => false,
    );
    replaceContent(
      result,
      isCopied ? "The invite is copied." : "The invite is selected. Copy it with Ctrl+C.",
    );
  };
  return [
    renderField(
      "Invite",
      textArea,
      renderMessage("Your friend runs `likemind ui`, chooses to join, and pastes this."),
    ),
    warning && h("p.caution", renderMessage(warning)),
    result,
    h(
      "div.buttons",
      h("button", { onclick: close }, "Close"),
      h("button.primary", { onclick: copyInvite }, "Copy invite"),
    ),
  ];
}
