"""What things are: public events, API models, journal records and the rows that stores keep."""
