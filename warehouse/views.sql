-- The views that users query, over the stored tables in the schema `stored`.

CREATE MACRO digest(value) AS ('0x' || left(md5(value), 16))::UBIGINT;

CREATE MACRO split_by_key(key) AS
    CASE key % 10 WHEN 0 THEN 'test' WHEN 1 THEN 'dev' ELSE 'train' END;

CREATE MACRO trust(origin) AS list_position(['model', 'emoticon', 'imported', 'person'], origin);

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
judged AS (
    SELECT *,
        CASE
            WHEN split = 'train' AND dropped IS NOT NULL THEN dropped
            WHEN greatest(key_rank, digest_rank) > rank
                THEN 'copy of a ' || ['train', 'dev', 'test'][greatest(key_rank, digest_rank)]
                    || ' text'
            -- A corrected file under a new name: its labels replace the old, and nothing doubles.
            WHEN dataset <> arg_max(dataset, (trust(origin), labelled_at, dataset))
                OVER (PARTITION BY label_set, key, split)
                THEN 'labelled anew in another data set'
            WHEN split <> 'train' AND trust(origin) < trust('imported')
                THEN 'label not given by a person'
        END AS reason
    FROM labelled
    LEFT JOIN by_key USING (label_set, key)
    LEFT JOIN by_digest USING (label_set, digest)
)
SELECT text_id, id, dataset, label_set, text, clean_text, label, origin,
    if(reason IS NULL, split, 'dropped') AS split, reason AS dropped, key
FROM judged;

CREATE VIEW examples AS FROM examples_of(NULL);
