"""Times every operation through every interface against the peers, on unusual files."""
