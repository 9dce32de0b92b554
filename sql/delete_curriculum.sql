DELETE FROM curriculum;
