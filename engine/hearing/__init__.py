"""From hearing tests, through the ten CAFPAs, to findings and a treatment."""
