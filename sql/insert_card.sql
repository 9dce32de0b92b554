INSERT INTO cards (added_at, card) VALUES ($now, $card);
