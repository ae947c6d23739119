"""Moments as media files: exact H.264 and ProRes, lossless copies, and stills."""

from collections.abc import Callable, Generator, Mapping, Sequence
from contextlib import closing
from dataclasses import dataclass
from fractions import Fraction
from pathlib import Path

import av

from feature_extractors.video import VideoInfo
from feature_extractors.video.container import is_system_error
from ranet.export.clips.containers import suffix_that_holds
from ranet.export.clips.exact import write_h264, write_prores
from ranet.export.clips.lossless import write_lossless
from ranet.export.clips.still import write_still
from ranet.export.sequence import Size
from ranet.results import Moment
from ranet_core import RanetError
from ranet_core.progress import OnProgress, Progress


@dataclass(frozen=True, slots=True)
class Clips:
    """How one export's media files are written."""

    file_format: str
    infos: Mapping[Path, VideoInfo]
    size: Size | None
    rate: Fraction | None
    on_progress: OnProgress
    on_note: Callable[[str], None]

    def name_for(self, moments: Sequence[Moment], file: Path) -> Path:
        """Return the file to write. A lossless copy gets another ending where it must."""
        if self.file_format != "lossless":
            return file
        video, wanted = moments[0].video, file.suffix.lower()
        if (suffix := suffix_that_holds(video, wanted)) == wanted:
            return file
        self.on_note(f"A {wanted} file cannot hold {video.name}, so it was copied as {suffix}.")
        return file.with_suffix(suffix)

    def write(self, moments: Sequence[Moment], file: Path, temporary: Path) -> None:
        """Write what belongs in `file` to the one that will take its place."""
        total = sum(moment.end_seconds - moment.start_seconds for moment in moments)
        try:
            with closing(self._written(moments, temporary, file.suffix.lower())) as written:
                for seconds in written:
                    self.on_progress(Progress(f"Exporting {file.name}", min(seconds, total), total))
        except av.FFmpegError as error:
            if is_system_error(error):
                raise
            raise RanetError(
                f"Cannot export {moments[0].video} as {file.name}: {error.strerror}."
            ) from error

    def _written(self, moments: Sequence[Moment], path: Path, suffix: str) -> Generator[float]:
        if self.file_format == "still":
            write_still(moments[0], path, suffix)
        elif self.file_format == "lossless":
            yield from write_lossless(moments[0], path, suffix, self.on_note)
        else:
            yield from self._encoded(moments, path)

    def _encoded(self, moments: Sequence[Moment], path: Path) -> Generator[float]:
        infos = {moment.video: self.infos[moment.video] for moment in moments}
        for video, info in infos.items():
            if info.sound_tracks and not info.sound_choices:
                self.on_note(f"The sound of {video.name} cannot be decoded, so it was left out.")
        if self.file_format == "prores":
            yield from write_prores(moments[0], path)
        else:
            has_sound = any(info.sound_choices for info in infos.values())
            yield from write_h264(moments, path, has_sound, self.size, self.rate)
