# Users joined to posts, into a SQLite table, three ways. three-joins.sh runs and times them.
weir: 1
parameters: {data: ., out: .}
connections:
  warehouse: {type: sqlite, path: "${out}/joined.db"}
flows:
  generate:
    components:
      users:
        type: row_generator
        rows: 2465713
        id: UserId
        columns:
          Reputation: skewed 1 to 200000
          Joined: random 2008-01-01 00:00:00 to 2013-12-31 00:00:00
          DisplayName: words 1 to 2
          Location: one of Berlin, Germany|India|Kraków
      shuffled: {type: sort, input: users, keys: [Joined]}
      users_file: {type: csv_destination, input: shuffled, path: "${data}/users.csv"}
      posts:
        type: row_generator
        rows: 17142169
        id: PostId
        columns:
          OwnerId: random 1 to 2465713 but NULL every 100
          Created: random 2008-01-01 00:00:00 to 2013-12-31 00:00:00
          Score: skewed 0 to 300
          Views: skewed 0 to 100000
          Bounty: random 0.00 to 499.99
          Title: words 4 to 11
      posts_file: {type: csv_destination, input: posts, path: "${data}/posts.csv"}
  presort:
    components:
      posts: &posts
        type: csv_source
        path: ${data}/posts.csv
        columns: {PostId: int, OwnerId: int, Created: timestamp, Score: int, Views: int, Bounty: "decimal(9,2)"}
      users: &users
        type: csv_source
        path: ${data}/users.csv
        columns: {UserId: int, Reputation: int, Joined: timestamp}
      by_owner: &by_owner {type: sort, input: posts, keys: [OwnerId, PostId]}
      by_id: &by_id {type: sort, input: users, keys: [UserId]}
      posts_file: {type: csv_destination, input: by_owner, path: "${out}/posts_sorted.csv"}
      users_file: {type: csv_destination, input: by_id, path: "${out}/users_sorted.csv"}
  sorts:
    components:
      posts: *posts
      users: *users
      by_owner: *by_owner
      by_id: *by_id
      joined: &joined
        type: merge_join
        left: by_owner
        right: by_id
        keys: {OwnerId: UserId}
        right_columns: [Reputation, DisplayName]
      result: &result {type: db_destination, input: joined, connection: warehouse, table: result}
  presorted:
    components:
      by_owner: {<<: *posts, path: "${out}/posts_sorted.csv", is_sorted: true, sort_key_position: {OwnerId: 1, PostId: 2}}
      by_id: {<<: *users, path: "${out}/users_sorted.csv", is_sorted: true, sort_key_position: {UserId: 1}}
      joined: *joined
      result: *result
  stage:
    components:
      posts: *posts
      users: *users
      staged_posts: {type: db_destination, input: posts, connection: warehouse, table: posts}
      staged_users: {type: db_destination, input: users, connection: warehouse, table: users}
  in_database:
    sql_after:
      warehouse: |
        PRAGMA cache_size = -500000;
        CREATE INDEX users_by_id ON users (UserId, Reputation, DisplayName);
        CREATE TABLE result AS SELECT p.*, Reputation, DisplayName FROM posts p JOIN users ON OwnerId = UserId
