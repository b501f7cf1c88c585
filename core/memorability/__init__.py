"""Learning memorability from scored videos, by the method of AIMultimediaLab at MediaEval 2023."""
