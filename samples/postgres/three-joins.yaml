# Joining users to posts in PostgreSQL, three ways
# Needs a server that the PG* variables lead to. It makes, and later replaces, the tables weir_users, weir_posts and
# weir_answer there. Run `weir run three-joins.yaml make-tables` once, and then time each of the other flows:
#   sorts            reads both tables as they come, sorts them in weir, and joins
#   ordered-sources  has the server give them in order, from its indexes, so that nothing blocks
#   pushdown         is the first flow again, run as one statement in the server
weir: 1
connections:
  forum: {type: postgres}
flows:
  make-tables:
    sql_before:
      forum: |
        DROP TABLE IF EXISTS weir_users, weir_posts, weir_answer;
        CREATE TABLE weir_users("UserId" bigint NOT NULL, "Reputation" bigint, "DisplayName" text);
        CREATE TABLE weir_posts("PostId" bigint NOT NULL, "OwnerId" bigint NOT NULL, "Score" bigint, "Title" text);
    components:
      users:
        type: row_generator
        rows: 25000
        id: UserId
        columns: {Reputation: skewed 1 to 100000, DisplayName: words 1 to 2}
      posts:
        type: row_generator
        rows: 170000
        id: PostId
        columns: {OwnerId: skewed 1 to 25000, Score: skewed 0 to 500, Title: words 3 to 9}
      load_users: {type: db_destination, input: users, connection: forum, table: weir_users}
      load_posts: {type: db_destination, input: posts, connection: forum, table: weir_posts}
    sql_after:
      forum: |
        ALTER TABLE weir_users ADD PRIMARY KEY ("UserId");
        CREATE INDEX ON weir_posts("OwnerId");
        ANALYZE weir_users, weir_posts;
  sorts:
    components: &sort_and_join
      users: &users
        type: db_source
        connection: forum
        table: weir_users
        columns: {UserId: int, Reputation: int, DisplayName: text}
      posts: &posts
        type: db_source
        connection: forum
        table: weir_posts
        columns: {PostId: int, OwnerId: int, Score: int, Title: text}
      users_by_id: {type: sort, input: users, keys: [UserId]}
      posts_by_owner: {type: sort, input: posts, keys: [OwnerId]}
      joined: {type: merge_join, left: posts_by_owner, right: users_by_id, keys: {OwnerId: UserId}}
      answer: &answer {type: db_destination, input: joined, connection: forum, table: weir_answer, mode: replace}
  ordered-sources:
    components:
      users: {<<: *users, order_by: [UserId]}
      posts: {<<: *posts, order_by: [OwnerId]}
      joined: {type: merge_join, left: posts, right: users, keys: {OwnerId: UserId}}
      answer: *answer
  pushdown:
    pushdown: true
    components: *sort_and_join
