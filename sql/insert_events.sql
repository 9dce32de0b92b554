-- Adds the events of the registered frame `incoming` that the trail lacks.
INSERT INTO audit BY NAME FROM incoming ANTI JOIN audit USING (happened_at, account, action);
