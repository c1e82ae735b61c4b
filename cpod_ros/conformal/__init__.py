"""The statistics: from labelled boxes to margins, and from margins to safety boxes."""
