# Cleaning rows with expressions
# Tidies names and addresses, reads dates by a pattern, and sends each row one of three ways: good, a doubtful address,
# or a row error (there is no 31 April). Try the expressions one at a time with `weir eval`.
weir: 1
flows:
  clean:
    components:
      sign_ups: {type: csv_source, path: data/sign-ups.csv, columns: {Paid: "decimal(7,2)"}}
      tidy:
        type: derived_column
        input: sign_ups
        columns:
          Name: UPPER(TRIM(Name))
          Email: LOWER(Email)
          Joined: PARSEDATE(Joined, "dd/MM/yyyy")
          Paid: COALESCE(Paid, 0)
          Plan: 'ISNULL(Paid) ? "trial" : Paid >= 25 ? "year" : "month"'
          Fingerprint: ROWHASH(LOWER(Email), Paid)
        on_error: redirect
      by_address:
        type: conditional_split
        input: tidy
        cases:
          good: REGEXMATCH(Email, "^[^@ ]+@[^@ ]+\\.[a-z]+$")
      members: {type: csv_destination, input: by_address.good, path: out-members.csv}
      doubtful: {type: csv_destination, input: by_address.default, path: out-doubtful.csv}
      rejects: {type: csv_destination, input: tidy.error, path: out-rejects.csv}
