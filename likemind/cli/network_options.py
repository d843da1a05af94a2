"""The options of every command that runs a simulated network."""

import inspect
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any, Literal

import typer

if TYPE_CHECKING:
    from likemind.simulations.network import Plan


def _make_option(help_text: str, metavar: str | None = None, **extra: Any) -> Any:
    return typer.Option(help=help_text, metavar=metavar, **extra)


@dataclass(frozen=True)
class NetworkOptions:
    rounds: Annotated[int | None, _make_option("Rounds of gossip. Default: until settled.", min=0)] = None
    max_cards: Annotated[int | None, _make_option("Cards that each peer holds. Default: 1000.")] = None
    max_ratings: Annotated[int | None, _make_option("Members whose ratings it holds. Default: 512.")] = None
    language: Annotated[str | None, _make_option("The reviews' language. Default: en.")] = None
    vectors: Annotated[Path | None, _make_option("Word vectors: a model's directory or a fastText file.")] = (
        None
    )
    model: Annotated[Path | None, _make_option("A latent model's directory.")] = None
    gossip: Annotated[Literal["selective", "random"], _make_option("Random is the baseline.")] = "selective"
    workers: Annotated[int, _make_option("Processes on this machine, through Dask.", min=1)] = 1
    scheduler: Annotated[str | None, _make_option("A Dask scheduler to run on.", metavar="ADDRESS")] = None

    scenario: Annotated[Path | None, _make_option("A TOML file with any of these settings.", "FILE")] = None
    loss: Annotated[float | None, _make_option("The chance that a message is lost.", "SHARE")] = None
    delay: Annotated[float | None, _make_option("The mean time that a message takes.", "SECONDS")] = None
    offline: Annotated[float | None, _make_option("Peers that are offline at any time.", "SHARE")] = None
    session: Annotated[
        int | None, _make_option("How long a peer stays on or off. Default: 10.", "ROUNDS")
    ] = None
    partition: Annotated[int | None, _make_option("How long the network starts in two halves.", "ROUNDS")] = (
        None
    )
    dial_only: Annotated[float | None, _make_option("Peers that cannot accept calls.", "SHARE")] = None
    late: Annotated[float | None, _make_option("Peers that join late.", "SHARE")] = None
    late_after: Annotated[int | None, _make_option("When they join. Default: 10.", "ROUNDS")] = None
    copycats: Annotated[
        int | None, _make_option("Extra members who copy a signature to push an item.", "N")
    ] = None
    pushers: Annotated[int | None, _make_option("Extra members who rate popular items to push one.", "N")] = (
        None
    )
    pushed_item: Annotated[str | None, _make_option("The item that they push. Default: a new one.", "ID")] = (
        None
    )

    def build_plan(self, seed: int) -> Plan:
        from likemind.peer.settings import PeerSettings, parse_settings
        from likemind.simulations.network import Plan, Scenario, load_scenario

        values = {
            name: str(value) if isinstance(value, Path) else value for name, value in asdict(self).items()
        }
        return Plan(
            seed=seed,
            rounds=self.rounds,
            gossip=self.gossip,
            settings=parse_settings({name: values.get(name) for name in PeerSettings.__struct_fields__}),
            scenario=load_scenario(
                self.scenario, **{name: values[name] for name in inspect.signature(Scenario).parameters}
            ),
        )
