"""Models and devices. NumPy comes out; torch stays inside."""
