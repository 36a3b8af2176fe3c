"""The plain types that the other records are made of."""

from typing import TYPE_CHECKING, Any

Box = tuple[float, float, float, float]
"""Left, top, right and bottom, as fractions of the page as it is shown."""
Span = tuple[int, int]
"""Start and end offsets into a string."""
if TYPE_CHECKING:
    import numpy as np
    from numpy.typing import NDArray

    Pixels = NDArray[np.uint8]
    """Height x width x RGB."""
    Floats = NDArray[np.float32]
else:  # Importing NumPy is a third of the start of a reader or of a command, and many need none.
    Pixels = Floats = Any
