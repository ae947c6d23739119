"""The default head: a small RaNet for features that share a space with the sentence.

`evidence` compares clips with the query, `network` scores the candidates of a window, `scoring`
runs it on windows, and `search` chooses those from any amount of video.
`ranet_core.training` teaches it.
"""
