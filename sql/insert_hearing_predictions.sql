INSERT INTO hearing_predictions BY NAME FROM incoming;
