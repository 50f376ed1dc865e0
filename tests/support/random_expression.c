#include "support/random_expression.h"

#define LIST(...) ((const char *const[]){__VA_ARGS__, NULL})

/* In a form, $I, $D, $F, $T, $B and $S stand for an int, a decimal, a float, text, a bool and a timestamp; $P for the
 * part of a date. */
static const struct rule {
    char letter;
    const char *const *leaves, *const *forms;
} grammar[] = {
    {'I', LIST("i", "j", "i", "j", "2", "-3", "NULL(DT_I4)"),
     LIST("($I + $I)", "($I - $I)", "($I / $I)", "($I % $I)", "($I * 4000000000)", "($I ^ $I)", "($I & ~$I | $I)",
          "-$I", "ABS($I)", "SIGN($D)", "($B ? $I : $I)", "($B ? $I : $B ? $I : $I)", "COALESCE($I, $I, $I)", "LEN($T)",
          "(DT_I4)$T", "(DT_I1)$D", "(DT_I8)$D", "(DT_I4)$B", "FINDSTRING($T, $T, 1)", "FINDSTRING($T, $T, $I)",
          "TOKENCOUNT($T, $T)", "CODEPOINT($T)", "DATEPART($P, $S)", "DATEDIFF($P, $S, $S)", "GREATEST($I, $I, $I)")},
    {'D', LIST("d", "d", "1.5", "-0.07"),
     LIST("($D + $I)", "($D - $D)", "($D * $I)", "($D * $D)", "($D / $D)", "($D / $I)", "($I / $D)", "-$D",
          "($B ? $D : $I)", "COALESCE($D, $D)", "ROUND($D, $I)", "ROUND($D, 1)", "FLOOR($D)", "CEILING($D)", "ABS($D)",
          "(DT_NUMERIC,4,1)$D", "(DT_CY)$I", "(DT_NUMERIC,30,3)$T", "LEAST($D, $I)")},
    {'F', LIST("f", "f", "0.1e0"),
     LIST("($F + $D)", "($F - $F)", "($F * $I)", "($F / $F)", "-$F", "ABS($F)", "SQUARE($I)", "SQRT($D)",
          "($B ? $F : $D)")},
    {'T', LIST("t", "t", "t", "\"1\"", "\"é'\\\\ \"", "\"\"", "\"2024\"", "\"\uFFFF\""),
     LIST("($T + $T)", "($B ? $T : $T)", "COALESCE($T, $T)", "LEFT($T, $I)", "RIGHT($T, $I)", "RIGHT($T, 2)",
          "SUBSTRING($T, 2, 3)", "SUBSTRING($T, $I, $I)", "UPPER($T)", "LOWER($T)", "TRIM($T)", "LTRIM($T)",
          "RTRIM($T)", "REPLACE($T, $T, $T)", "(DT_WSTR,4)$D", "(DT_NTEXT)$D", "(DT_NTEXT)$I", "(DT_NTEXT)$B",
          "(DT_NTEXT)$S", "(DT_NTEXT)(DT_DBDATE)$S", "(DT_NTEXT)s", "HEX($I)", "HEX((DT_I4)$I)",
          "(DT_NTEXT)(DT_DBTIME2,7)$S", "TOKEN($T, \" \", $I)", "REGEXEXTRACT($T, \"\\\\d+\")", "REVERSE($T)",
          "LPAD($T, 4, \"é0\")", "RPAD($T, 3)", "MD5($T)", "SHA256($T)", "GREATEST($T, $T)")},
    {'B', LIST("b", "b", "TRUE", "(i > j)", "(j == 0)"),
     LIST("($B && $B)", "($B || $B)", "!$B", "($I < $I)", "($D >= $I)", "($D != $D)", "($F <= $D)", "($T == $T)",
          "($T < $T)", "($S > $S)", "((DT_DBDATE)$S > \"2023-12-31\")", "($B == $B)", "ISNULL($I)", "ISNULL($T)",
          "($I IN (0, 2, 3))", "($D NOT IN (1.5, NULL))", "($T IN ($T, \"1\"))", "($B ? $B : $B)", "(DT_BOOL)$D")},
    {'S', LIST("s", "s", "(DT_DBTIMESTAMP)\"1969-12-28 23:59:59.75\""),
     LIST("DATEADD($P, $I, $S)", "DATEADD($P, $I, $S)", "(DT_DBTIMESTAMP)(DT_DBDATE)$S", "($B ? $S : $S)",
          "(DT_DBTIMESTAMP)(DT_NTEXT)$S", "(DT_DBTIMESTAMP2,7)(DT_NTEXT)$S", "(DT_DBTIMESTAMP)$S",
          "(DT_DBTIMESTAMP2,0)$S", "DATETRUNC($P, $S)", "LEAST($S, $S)")},
    {'P', LIST("\"yy\"", "\"q\"", "\"m\"", "\"y\"", "\"d\"", "\"wk\"", "\"dw\"", "\"hh\"", "\"n\"", "\"s\"", "\"ms\""),
     NULL},
};

static const char *pick(uint64_t *seed, const char *const *choices)
{
    size_t count = 0;
    while (choices[count])
        count++;
    return choices[random_below(seed, count)];
}

static void expand(struct weir_text *text, uint64_t *seed, char letter, unsigned depth)
{
    const struct rule *rule = grammar;
    while (rule->letter != letter)
        rule++;
    bool goes_on = rule->forms && depth && (!text->length || random_below(seed, 5));
    for (const char *form = pick(seed, goes_on ? rule->forms : rule->leaves); *form; form++) {
        if (*form == '$')
            expand(text, seed, *++form, depth - 1);
        else
            weir_text_append(text, form, 1);
    }
}

void random_expression(struct weir_text *text, uint64_t *seed, unsigned depth)
{
    static const char letters[] = "IIDDFTTBBS";
    expand(text, seed, letters[random_below(seed, sizeof letters - 1)], depth);
}
