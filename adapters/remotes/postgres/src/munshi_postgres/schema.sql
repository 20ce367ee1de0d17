-- Whoever may use the tables reads all of them, and writes only the streams and notes of their own role.
CREATE TABLE munshi_streams (
    stream text PRIMARY KEY,
    head bigint NOT NULL,
    writer name NOT NULL DEFAULT current_user
);
CREATE TABLE munshi_lines (
    stream text NOT NULL REFERENCES munshi_streams,
    number bigint NOT NULL,
    line text NOT NULL,
    PRIMARY KEY (stream, number)
);
CREATE TABLE munshi_notes (
    name text PRIMARY KEY,
    note text NOT NULL,
    writer name NOT NULL DEFAULT current_user
);

ALTER TABLE munshi_streams ENABLE ROW LEVEL SECURITY;
ALTER TABLE munshi_lines ENABLE ROW LEVEL SECURITY;
ALTER TABLE munshi_notes ENABLE ROW LEVEL SECURITY;

CREATE POLICY everyone ON munshi_streams FOR SELECT USING (true);
CREATE POLICY everyone ON munshi_lines FOR SELECT USING (true);
CREATE POLICY everyone ON munshi_notes FOR SELECT USING (true);
CREATE POLICY own ON munshi_streams USING (writer = current_user);
CREATE POLICY own ON munshi_notes USING (writer = current_user);
CREATE POLICY own ON munshi_lines USING (
    EXISTS (SELECT FROM munshi_streams s WHERE s.stream = munshi_lines.stream AND s.writer = current_user)
);
