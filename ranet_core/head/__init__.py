"""The default head: a small RaNet for features that share a space with the query.

`search` chooses the windows to look at, from any amount of video. `wording` and `lens` prepare the
query, `evidence` compares each second with it, and `network` judges the seconds and maps the spans.
`scoring` divides each window into pieces by its map, without `blanks`, and `chance` scores them.
`joining` makes whole moments of them, which `video` holds and draws. `ranet_core.training` teaches
the head.
"""
