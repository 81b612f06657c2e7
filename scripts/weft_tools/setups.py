"""The ways to run a translated program, and what WEFT_STATS then says."""

from __future__ import annotations

import json
import tempfile
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Sequence

from .commands import Failure, Output, run

Region = dict[str, Any]

# Open MPI's settings for any number of ranks on this machine alone, whoever the user is.
LOCAL_MPI = {
    "OMPI_ALLOW_RUN_AS_ROOT": "1",
    "OMPI_ALLOW_RUN_AS_ROOT_CONFIRM": "1",
    "OMPI_MCA_rmaps_base_oversubscribe": "1",
    "OMPI_MCA_btl": "self,vader",
    "OMPI_MCA_btl_vader_single_copy_mechanism": "none",  # Containers forbid the default.
    "OMPI_MCA_oob_tcp_if_include": "lo",
}


def has_gpu() -> bool:
    return Path("/dev/nvidiactl").exists()


@dataclass(frozen=True)
class Setup:
    backend: str
    ranks: int = 1
    verify: bool = False

    @classmethod
    def parse(cls, name: str) -> Setup:
        """Names read `cpu`, `opencl-ranks2` or `cuda-verify`."""
        backend, *rest = name.split("-")
        ranks = [int(word.removeprefix("ranks")) for word in rest if word != "verify"]
        return cls(backend, ranks[0] if ranks else 1, "verify" in rest)

    def run(self, command: Sequence[str | Path], timeout: float) -> tuple[Output, list[Region]]:
        """Runs in an empty folder, which takes the files that the program writes."""
        with tempfile.TemporaryDirectory() as folder:
            stats = Path(folder) / "stats.json"
            env = {"WEFT_BACKEND": self.backend, "WEFT_STATS": str(stats), **LOCAL_MPI}
            if self.verify:
                env["WEFT_VERIFY"] = "1"
            launcher = ["mpirun", "-n", str(self.ranks)] if self.ranks > 1 else []
            output = run([*launcher, *command], Path(folder), env, timeout)
            return output.with_reported_time(), json.loads(stats.read_text())["regions"] if stats.exists() else []

    def ran_in_parallel(self, region: Region) -> bool:
        on_ranks = region["ranks"] >= min(self.ranks, 2)
        return bool(region["parallel_calls"] > 0 and self.backend in region["backends"] and on_ranks)

    def require_parallel(self, regions: list[Region], lines: list[int]) -> None:
        """Under `auto`, staying sequential may be the right choice."""
        parallel = {region["line"] for region in regions if self.ran_in_parallel(region)}
        if self.backend != "auto" and (missing := [line for line in lines if line not in parallel]):
            raise Failure(f"the regions at lines {missing} did not run in parallel; WEFT_STATS has {regions}")
