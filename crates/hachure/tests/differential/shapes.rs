//! Awkward control flow, by name, in the notation of [`crate::graph`].

/// Shapes that obey the rules of structured control flow.
pub const VALID: &[(&str, &str)] = &[
    ("conditional fall-through", "e: select m switch m c0 c1; c0: if c1 m; c1: goto m; m: return"),
    ("dead block", "e: goto m; z: goto m; m: return"),
    ("default in the middle", "e: select m switch df c0 c1; c0: goto df; df: goto c1; c1: goto m; m: return"),
    ("break from an if", "e: select m if t m; t: if m u; u: goto m; m: return"),
    (
        "loop break in a switch",
        "h: loop m k goto b; b: select s switch s c0; c0: goto m; s: goto k; k: goto h; m: return",
    ),
    ("loop in a continue construct", "h: loop m k if k m; k: goto i; i: loop n i if i n; n: goto h; m: return"),
    ("loop of one block", "h: loop m h if h m; m: return"),
    ("escape from an if", "e: select m if t f; t: return; f: goto m; m: return"),
    ("escape from a loop", "h: loop m k goto b; b: if k m; k: goto h; m: return"),
    ("arms that meet early", "e: select m if t f; t: goto j; f: goto j; j: goto m; m: return"),
    ("arms that meet early, or break", "e: select m if t f; t: if m j; f: goto j; j: goto m; m: return"),
    ("both targets the same", "e: if t t; t: return"),
    ("unreachable continue target", "h: loop m k goto b; b: goto m; k: goto h; m: return"),
    ("unreachable merge", "e: select m if t f; t: return; f: return; m: unreachable"),
];

/// Shapes that break them. Each must be refused or translated faithfully.
pub const INVALID: &[(&str, &str)] = &[
    ("early break in a continue construct", "h: loop m k if k m; k: if m j; j: goto h; m: return"),
    ("header that diverges", "h: loop m k if t f; t: goto k; f: goto k; k: if h m; m: return"),
    ("header that diverges and rejoins", "h: loop m k if t f; t: goto j; f: goto j; j: goto k; k: if h m; m: return"),
    ("break from an outer if", "e: select m if t m; t: select n if u n; u: goto m; n: goto m; m: return"),
    (
        "fall-through from a nested if",
        "e: select m switch m c0 c1; c0: select n if t n; t: goto c1; n: goto m; c1: goto m; m: return",
    ),
    (
        "break from an outer loop",
        "h: loop m k goto i; i: loop n l goto b; b: if z m; z: if n l; l: goto i; n: goto k; k: goto h; m: return",
    ),
    (
        "break from an outer switch",
        "e: select m switch m c0; c0: select n switch n c1; c1: goto m; n: goto m; m: return",
    ),
    ("return in a continue construct", "h: loop m k if k m; k: select j if z j; z: return; j: goto h; m: return"),
    (
        "switch break in a loop",
        "e: select m switch m c0; c0: goto h; h: loop n k goto b; b: if z m; z: if n k; k: goto h; n: goto m; m: return",
    ),
    ("if without a merge", "e: if t f; t: goto m; f: goto m; m: return"),
    ("if without a merge, returning", "e: if t f; t: return; f: return"),
    ("switch to itself", "e: goto s; s: select m switch s c0; c0: goto m; m: return"),
    ("switch to an earlier block", "e: select s if t s; t: goto s; s: select m switch t c0; c0: goto m; m: return"),
    ("loop with two entries", "e: select m if a b; a: if b m; b: if a m; m: return"),
];
