DELETE FROM programmes AS stored
USING incoming
WHERE (stored.patient, stored.domain, stored.target)
    = (incoming.patient, incoming.domain, incoming.target);
