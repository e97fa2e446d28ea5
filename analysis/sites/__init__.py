"""One exact decision tree from the rows of many sites, which stay where they are."""
