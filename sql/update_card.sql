UPDATE cards SET card = $card WHERE id = $id;
