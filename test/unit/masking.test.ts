import fc from "fast-check";
import { change, type FieldChange } from "../../src/core/plan/change";
import { maskChange } from "../../src/core/plan/mask";
import { formatRecord, parseRecord, recordOf } from "../../src/core/plan/record";
import { describe as worded } from "../../src/core/plan/render";
import { redact } from "../../src/core/redact";
import { Secrets } from "../../src/core/secrets";
import { leavesOf, type Path, UNKNOWN } from "../../src/core/values";

/** As if state held every value of the field in plain, but for those that start with "L". */
function masked(field: FieldChange, ...paths: Path[]) {
  const secrets = new Secrets();
  secrets.add("S-known");
  secrets.addPlain(
    leavesOf(field)
      .flat(2)
      .filter((item) => !String(item).startsWith("L")),
  );
  const maskText = (text: string) => secrets.mask(text);
  return maskChange(change({ effect: "in place", fields: [field], edit: "S-edit" }), { paths, secrets, maskText });
}

test.each<[string, FieldChange, Path, string]>([
  ["at the field", { path: ["a", "b"], before: "S1", after: 2 }, ["a", "b"], "a.b [secret] -> [secret]"],
  ["above it", { path: ["a", "b"], before: undefined, after: "S2" }, ["a"], "a [secret] -> [secret]"],
  [
    "inside it",
    { path: ["a"], before: { b: "S1", c: 1 }, after: UNKNOWN },
    ["a", "b"],
    'a {"b":"[secret]","c":1} -> (not known yet)',
  ],
  ["in its default", { path: ["p"], defaultFrom: ["d"], before: "S1", after: "S2" }, ["d"], "p [secret] -> [secret]"],
  ["in another input", { path: ["a"], before: "S-known", after: "x" }, ["b"], "a [secret] -> x"],
  [
    "at another index of the old list",
    { path: ["f"], style: "items", before: ["S1", "kept"], after: ["kept", "new", "S2"] },
    ["f", 2],
    "f loses [secret], gains new, gains [secret]",
  ],
  ["that a list keeps", { path: ["f"], style: "items", before: ["S1"], after: ["S1", "new"] }, ["f", 0], "f gains new"],
])("a secret %s is masked in the line and in the record", (_where, field, path, line) => {
  expect(worded(masked(field, path))).toBe(line);
  expect(JSON.stringify([masked(field, path), recordOf(masked(field, path))])).not.toContain('"S');
});

test.each<[FieldChange, string]>([
  [{ path: ["a"], before: "L1", after: "x" }, "a [secret] -> x"],
  [{ path: ["a"], before: [{ b: "L1", c: "x" }], after: undefined }, 'a [{"b":"[secret]","c":"x"}] -> (none)'],
  [{ path: ["variables", "v"], before: { Lkey: 1 }, after: undefined }, "variables.v [secret] -> (none)"],
  [{ path: ["variables", "v", "Lkey"], before: 1, after: undefined }, "variables.v.[secret] [secret] -> (none)"],
  [{ path: ["labels", "Lkey"], before: "L1", after: undefined }, "labels.Lkey [secret] -> (none)"],
  [
    { path: ["taints"], before: [{ key: "Lkey", value: "L1" }], after: [] },
    'taints [{"key":"Lkey","value":"[secret]"}] -> []',
  ],
])("what only the server holds is not shown, apart from its name: %j", (field, line) => {
  expect(worded(masked(field))).toBe(line);
});

test("secrets that overlap are masked together, and a mask is not masked again", () => {
  expect(redact("<abcdefgh-ijklmnop> [secret]", ["abcdefgh-ijk", "gh-ijklmnop", "secret"])).toBe("<[secret]> [secret]");
});

test.each([
  ["a line of it", "password: hunter2!", "[secret]"],
  ["a value in it", "bad hunter2!", "bad [secret]"],
  ["its start", "user: svc\npass... is long", "[secret]... is long"],
  ["it in base64", Buffer.from("user: svc\npassword: hunter2!").toString("base64"), "[secret]"],
])("a secret is masked where a server quotes %s", (_what, quoted, expected) => {
  expect(redact(quoted, ["user: svc\npassword: hunter2!"])).toBe(expected);
});

test.each([
  ["as Go encodes it", String.raw`a\u0026b\u003c\u003e\u2028\n  12345`],
  ["as Go encodes it, then quoted", String.raw`a\\u0026b\\u003c\\u003e\\u2028\\n  12345`],
  ["as JavaScript encodes it", "a&b<>\u2028\\n  12345"],
  ["with its white space folded", "a&b<> 12345"],
])("a secret is masked %s", (_how, quoted) => {
  expect(redact(`Unsupported value: "${quoted}"`, ["a&b<>\u2028\n  12345"])).toBe('Unsupported value: "[secret]"');
});

test("a secret is masked whichever characters are escaped, and however often", () => {
  const character = fc.constantFrom(...`nux0"'\\<>&/é \n\t`);
  const escapes = fc.array(fc.subarray([..."<>&/é'\n"]), { minLength: 1, maxLength: 3 });
  const coded = (each) => `\\u${each.charCodeAt(0).toString(16).padStart(4, "0")}`;
  const quote = (text, chosen) =>
    [...text].map((each) => (chosen.includes(each) ? coded(each) : JSON.stringify(each).slice(1, -1))).join("");
  fc.assert(
    fc.property(fc.string({ unit: character }), escapes, (middle, rounds) => {
      const secret = `zqx1${middle}-zqx2`;
      expect(redact(`bad ${rounds.reduce(quote, secret)} here`, [secret])).toBe("bad [secret] here");
    }),
    { seed: 1, numRuns: 500 },
  );
});

test.each([
  ["after a backslash", String.raw`CORP\\nancy\u0026s-key`, "nancy&s-key", "CORP[secret]"],
  ["that ends like an escape", String.raw`a: ab\\\\t`, String.raw`ab\t`, "a: [secret]"],
  ["with a long code", String.raw`bad pw\U0001f600secret!`, "pw😀secret", "bad [secret]!"],
  ["that is short, after an escape", String.raw`bad:\nabc`, "abc", String.raw`bad:\n[secret]`],
  ["cut within an escape", String.raw`password1\u00...`, "password1<2", String.raw`[secret]\u00...`],
])("a secret %s is masked", (_where, quoted, secret, expected) => {
  expect(redact(quoted, [secret])).toBe(expected);
});

test.each([
  ["in lower case", "Prod-Token-9X", 'host "prod-token-9x" is taken', 'host "[secret]" is taken'],
  ["in upper case", "Prod-Token-9X", "bad PROD-TOKEN-9X", "bad [secret]"],
  ["in another case and escaped", "Éclair&Tea", String.raw`bad \u00e9clair\u0026tea`, "bad [secret]"],
  ["in another case, as a whole word only", "AbC", "abc abcd", "[secret] abcd"],
  ["after a letter whose lower case is longer", "Prod-Token-9X", "İİ prod-token-9x!", "İİ [secret]!"],
])("a secret is masked where a server repeats it %s", (_how, secret, quoted, expected) => {
  const [known, suspected] = [new Secrets(), new Secrets()];
  known.add(secret);
  expect(known.maskServerText(quoted)).toBe(expected);
  // Our own words never change an input's case.
  expect(known.mask(quoted)).toBe(quoted);
  suspected.suspect(secret);
  expect(suspected.maskServerText(quoted)).toBe(secret.length < 6 ? quoted : expected);
});

test("a record is one line that neither Pulumi nor a CI runner acts on, and reads back as it was", () => {
  const field = { path: ["annotations", "a"], before: "<{%reset%}> ##[error]\n\x9d\u202e", after: "x".repeat(5000) };
  const line = formatRecord({ name: "dev", changes: [recordOf(masked(field))] });
  expect(line).not.toMatch(/<\{%|##\[|[\p{Cc}\p{Bidi_Control}]/u);
  const after = expect.stringMatching(/^\(too long to show, sha256 \w{16}\)$/);
  expect(parseRecord(line)!.changes![0]!.fields).toEqual([{ ...field, after }]);
  expect(parseRecord(line.replace('"version":1', '"version":2'))).toBeUndefined();
});
