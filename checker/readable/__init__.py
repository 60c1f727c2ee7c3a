"""Reports as a person reads them: lines of styled text, which nothing here prints."""
