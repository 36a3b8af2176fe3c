"""Draws Windows' metafiles (EMF and WMF), in which Office keeps pasted charts, tables and old equations."""

import logging

log = logging.getLogger(__name__)
_WMF = (b"\xd7\xcd\xc6\x9a", b"\x01\x00\x09\x00", b"\x02\x00\x09\x00")


def as_raster(data: bytes) -> bytes:
    """Any other picture, and one that cannot be drawn, stays as it is."""
    if data.startswith(_WMF) or data[40:44] == b" EMF":
        from metafile_render import MetafileError, render_metafile

        try:
            data = render_metafile(data, backend="replay").data
        except MetafileError:
            log.info("A metafile cannot be drawn", exc_info=True)
    return data
