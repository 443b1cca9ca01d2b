"""Where data comes from: MultiCoNER II, Wikidata and the bundled sample."""
