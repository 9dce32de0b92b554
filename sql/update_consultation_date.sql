UPDATE consultations SET date = $date WHERE id = $id;
