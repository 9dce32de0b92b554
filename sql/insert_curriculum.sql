INSERT INTO curriculum BY NAME FROM incoming;
