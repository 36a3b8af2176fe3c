"""Times one side of a comparison, by the wall and by the CPU."""

import time


class Clock:
    """Adds up the time spent inside its `with` blocks."""

    def __init__(self) -> None:
        self.seconds = self.cpu_seconds = 0.0

    def __enter__(self) -> None:
        self.seconds -= time.perf_counter()
        self.cpu_seconds -= time.process_time()

    def __exit__(self, *_: object) -> None:
        self.seconds += time.perf_counter()
        self.cpu_seconds += time.process_time()

    def beside(self, peer: "Clock", name: str, pages: int) -> dict[str, float]:
        return {
            "seconds_a_page": self.seconds / pages,
            f"{name}_seconds_a_page": peer.seconds / pages,
            "ratio": peer.seconds / self.seconds,
            "cpu_seconds_a_page": self.cpu_seconds / pages,
            f"{name}_cpu_seconds_a_page": peer.cpu_seconds / pages,
            "cpu_ratio": peer.cpu_seconds / self.cpu_seconds,
        }
