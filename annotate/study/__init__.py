"""The pages for study raters. They share nothing with the labelling app but the store."""
