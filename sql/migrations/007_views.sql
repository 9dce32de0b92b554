-- Holds each condition's views. They are made anew from sql/views after every migration and
-- whenever a condition is saved, so a change to a built-in condition's columns needs a migration.
CREATE SCHEMA condition_views;
