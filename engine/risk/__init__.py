"""Risk from other hospitals' models: cards travel, and records stay."""
