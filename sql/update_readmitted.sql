UPDATE erasures SET is_readmitted = true WHERE digest = $digest;
