"""Everything that decides how a simulated network runs, besides its users' reviews."""

from collections.abc import Mapping
from dataclasses import field
from typing import Annotated, Literal

from pydantic import Field, GetPydanticSchema
from pydantic.dataclasses import dataclass
from pydantic_core import CoreSchema, core_schema

from likemind.peer.settings import PeerSettings, parse_settings
from likemind.simulations.network.scenario import MAX_ROUNDS, Rounds, Scenario, ValidatedSettings

ROUNDS_TO_SETTLE = 200  # after the scenario's last event


def _build_settings_schema(*_: object) -> CoreSchema:
    """Accept `PeerSettings`, or a mapping of its fields."""
    return core_schema.no_info_before_validator_function(
        lambda value: parse_settings(value) if isinstance(value, Mapping) else value,
        core_schema.is_instance_schema(PeerSettings),
    )


@dataclass(frozen=True, kw_only=True)
class Plan(ValidatedSettings):
    """How a simulated network runs: its seed, length, peer settings and faults."""

    seed: Annotated[int, Field(ge=0)] = 0
    rounds: Rounds | None = None
    """None stops when the network has settled."""
    until_recall: Annotated[float, Field(gt=0, le=1)] | None = None
    """Stop as soon as recall reaches this."""
    settings: Annotated[PeerSettings, GetPydanticSchema(_build_settings_schema)] = field(
        default_factory=PeerSettings
    )
    """Every peer's. A round lasts their `interval`."""
    codes: bool = True
    """Whether ratings carry latent codes."""
    gossip: Literal["selective", "random"] = "selective"
    """The baseline, "random", requests all unseen records from random peers. Retention is the same."""
    scenario: Scenario = field(default_factory=Scenario)
    recall_sample: Annotated[int, Field(ge=0)] = 200
    """How many peers' true neighbours are computed. Each costs one similarity per member."""

    @property
    def max_rounds(self) -> int:
        if self.rounds is not None:
            return self.rounds
        return min(self.scenario.last_event + ROUNDS_TO_SETTLE, MAX_ROUNDS)
