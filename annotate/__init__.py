"""The private app: labelling, the lead's console and the pages for study raters."""
