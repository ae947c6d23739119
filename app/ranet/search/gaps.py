"""The notes that say what a search could not cover."""

from collections.abc import Iterator

from ranet.index.scan import unreadable_note
from ranet.search.request import Request
from ranet.search.scope import Scope
from ranet.store.catalogue import Catalogue
from ranet.store.words import WordStore

NAMED_VIDEOS = 3


def gaps(request: Request, scope: Scope, catalogue: Catalogue, words: WordStore) -> Iterator[str]:
    for entry, coverage in list(scope.unfinished.items())[:NAMED_VIDEOS]:
        share = min(0.99, coverage.done_seconds / coverage.duration_seconds)
        yield f"Only {share:.0%} of {entry.path.name} is fully indexed."
    if count := scope.waiting + max(0, len(scope.unfinished) - NAMED_VIDEOS):
        yield f"{count:,} {'video is' if count == 1 else 'videos are'} waiting to be indexed."
    yield from filter(None, [unreadable_note(catalogue.unreadable(request.within))])
    if not request.is_picture_only and (problems := words.problems()):
        faulty = [problems[e.video_id] for e in scope.entries if e.video_id in problems]
        yield from (problem for own in faulty[:NAMED_VIDEOS] for problem in own[:NAMED_VIDEOS])
        if (count := len(faulty) - NAMED_VIDEOS) > 0:
            videos = f"{count:,} more video{'s' * (count > 1)}"
            yield f"The subtitles of {videos} have problems too. The library's list names them."
