"""Tables as a paper prints them: in words, with sensible digits and footnotes."""
