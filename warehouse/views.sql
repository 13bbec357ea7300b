-- The views that users query, over the stored tables in the schema `stored`.

CREATE MACRO digest(value) AS ('0x' || left(md5(value), 16))::UBIGINT;

CREATE MACRO split_by_key(key) AS
    CASE key % 10 WHEN 0 THEN 'test' WHEN 1 THEN 'dev' ELSE 'train' END;

CREATE MACRO trust(origin) AS list_position(['model', 'emoticon', 'imported', 'person'], origin);

-- Weibo's, such as [泪], and emoji. Snapshots are read through this, so it is frozen.
CREATE MACRO emoticon_pattern() AS '[\[［][^\[\]［］\s]{1,20}[\]］]|'
    || '[\x{2300}-\x{23ff}\x{2600}-\x{27bf}\x{2b00}-\x{2bff}\x{1f000}-\x{1faff}]'
    || '[\x{fe0f}\x{200d}\x{1f3fb}-\x{1f3ff}]*';

CREATE MACRO emoticons(text) AS regexp_extract_all(text, emoticon_pattern());

-- A space keeps the next words from running into an @name or a link.
CREATE MACRO without_emoticons(text) AS trim(regexp_replace(text, emoticon_pattern(), ' ', 'g'));

-- A model that saw the emoticons which gave the label would learn nothing else.
CREATE MACRO as_learnt(text, origin) AS if(origin = 'emoticon', without_emoticons(text), text);

CREATE MACRO wording(text) AS
    lower(regexp_replace(without_emoticons(text), 'https?://[!-~]+|[^\pL\pN]+', '', 'g'));

-- A data set published without dev or test has the missing split carved from its train.
CREATE VIEW texts AS
WITH published AS (
    SELECT dataset, list(DISTINCT published_split) AS splits
    FROM stored.texts WHERE published_split IS NOT NULL GROUP BY dataset
)
SELECT t.* EXCLUDE (published_split),
    CASE
        WHEN published_split IN ('dev', 'test') THEN published_split
        WHEN published_split = 'train' AND list_contains(splits, split_by_key(key)) THEN 'train'
        ELSE split_by_key(key)
    END AS split
FROM stored.texts t LEFT JOIN published USING (dataset);

CREATE VIEW clean AS FROM stored.clean;
CREATE VIEW predictions AS FROM stored.predictions;
CREATE VIEW imports AS FROM stored.imports;

CREATE VIEW labels AS
FROM stored.labels
QUALIFY row_number() OVER (PARTITION BY text_id, label_set, origin ORDER BY labelled_at DESC) = 1;

CREATE VIEW counted_labels AS
FROM stored.labels
QUALIFY row_number() OVER (
    PARTITION BY text_id, label_set ORDER BY trust(origin) DESC, labelled_at DESC
) = 1;

-- The examples of the named data sets, or of all when `datasets` is NULL.
-- Test outranks dev, which outranks train: a text with a copy in a higher split is dropped.
-- An unreadable text stays in dev and test, where it counts as an error.
CREATE MACRO examples_of(datasets) AS TABLE
WITH used AS (
    SELECT text_id, id, dataset, text, clean_text, key, digest, dropped, split,
        list_position(['train', 'dev', 'test'], split) AS rank
    FROM texts LEFT JOIN clean USING (text_id)
    WHERE (datasets IS NULL OR list_contains(datasets::VARCHAR[], dataset))
        AND dataset IN (SELECT dataset FROM stored.texts SEMI JOIN stored.labels USING (text_id))
),
labelled AS (FROM used JOIN counted_labels USING (text_id)),
held_out AS (
    SELECT label_set, key, digest, rank
    FROM used JOIN (SELECT DISTINCT label_set, dataset FROM labelled) USING (dataset)
    WHERE split <> 'train'
),
by_key AS (SELECT label_set, key, max(rank) AS key_rank FROM held_out GROUP BY ALL),
by_digest AS (SELECT label_set, digest, max(rank) AS digest_rank FROM held_out GROUP BY ALL),
-- Without its emoticons a text may turn into a held-out one, or one that people have labelled.
weak AS (FROM labelled WHERE origin = 'emoticon'),
by_people AS (FROM labelled SEMI JOIN weak USING (label_set) WHERE trust(origin) > trust('emoticon')),
spoken_for AS (
    SELECT label_set, unnest([wording(text), wording(clean_text)]) AS words, rank
    FROM (
        SELECT label_set, text, clean_text, rank FROM by_people WHERE split = 'train'
        UNION ALL
        SELECT label_set, text, clean_text, rank
        FROM used JOIN (SELECT DISTINCT label_set, dataset FROM labelled SEMI JOIN weak USING (label_set))
            USING (dataset)
        WHERE split <> 'train'
    )
),
by_wording AS (
    SELECT label_set, text_id, max(wording_rank) AS wording_rank
    FROM (SELECT label_set, text_id, unnest([wording(text), wording(clean_text)]) AS words FROM weak)
    JOIN (SELECT label_set, words, max(rank) AS wording_rank FROM spoken_for GROUP BY ALL)
        USING (label_set, words)
    GROUP BY ALL
),
classes AS (SELECT label_set, list(DISTINCT label) AS classes FROM by_people GROUP BY ALL),
judged AS (
    SELECT *, greatest(key_rank, digest_rank, wording_rank) AS copy_rank,
        CASE
            WHEN split = 'train' AND dropped IS NOT NULL THEN dropped
            WHEN copy_rank > rank THEN 'copy of a ' || ['train', 'dev', 'test'][copy_rank] || ' text'
            -- A corrected file under a new name: its labels replace the old, and nothing doubles.
            WHEN dataset <> arg_max(dataset, (trust(origin), labelled_at, dataset))
                OVER (PARTITION BY label_set, key, split)
                THEN 'labelled anew in another data set'
            WHEN split <> 'train' AND trust(origin) < trust('imported')
                THEN 'label not given by a person'
            WHEN wording_rank IS NOT NULL THEN 'copy of a text that people labelled'
            WHEN origin = 'emoticon' AND NOT list_contains(classes, label)
                THEN 'class that only emoticons gave'
        END AS reason
    FROM labelled
    LEFT JOIN by_key USING (label_set, key)
    LEFT JOIN by_digest USING (label_set, digest)
    LEFT JOIN by_wording USING (label_set, text_id)
    LEFT JOIN classes USING (label_set)
)
SELECT text_id, id, dataset, label_set,
    as_learnt(text, origin) AS text, as_learnt(clean_text, origin) AS clean_text, label, origin,
    if(reason IS NULL, split, 'dropped') AS split, reason AS dropped, key
FROM judged;

CREATE VIEW examples AS FROM examples_of(NULL);
