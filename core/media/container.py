"""Opening a video file with FFmpeg, and no other file or address through it."""

from pathlib import Path

import av
from av.container import InputContainer

from core.media.structure import end_of_whole_fragments

# Playlists and the like are left out: they name other files, which FFmpeg would then open.
# Sound-only formats are in, so that a song is refused as "no video" and not as unknown.
_FORMATS = (
    "mov,matroska,avi,mpegts,mpeg,flv,asf,ogg,mxf,dv,nut,ivf,rm,wtv,yuv4mpegpipe,"
    "h264,hevc,vvc,m4v,mpegvideo,h263,vc1,obu,av1,dnxhd,"
    "mp3,wav,flac,aac,aiff,caf,ac3,amr"
)


def open_container(path: Path) -> InputContainer:
    address = f"file:{path}"  # or a colon in the name would be read as a protocol
    try:
        return _open(address, "file")
    except av.FFmpegError:
        if not (end := end_of_whole_fragments(path)):
            raise
        return _open(f"subfile,,start,0,end,{end},,:{address}", "subfile,file")


def _open(address: str, protocols: str) -> InputContainer:
    options = {"format_whitelist": _FORMATS, "protocol_whitelist": protocols}
    return av.open(address, container_options=options, metadata_errors="replace")
