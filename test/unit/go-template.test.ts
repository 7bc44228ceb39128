import { renderText, renderValue } from "../../src/capi/model/go-template";
import { TEMPLATE_LIMITS } from "../../src/capi/model/go-template/values";
import { UNKNOWN } from "../../src/core/values";

// test/go-template holds the engine against Go itself. These are the cases that Go cannot judge.

test.each([
  ["a long source", "x".repeat(TEMPLATE_LIMITS.source + 1)],
  ["deep blocks", "{{ if true }}".repeat(2000) + "{{ end }}".repeat(2000)],
  ["a long chain of else if", `{{ if false }}${"{{ else if false }}".repeat(2000)}{{ end }}`],
  ["deep brackets", `{{ ${"(".repeat(20_000)}1${")".repeat(20_000)} }}`],
  ["loops without end", `${"{{ range until 999 }}".repeat(9)}${"{{ end }}".repeat(9)}`],
  ["a text that doubles", '{{ $s := "x" }}{{ range until 99 }}{{ $s = cat $s $s }}{{ end }}'],
  ["a list that doubles", "{{ $l := list }}{{ range until 40 }}{{ $l = list $l $l }}{{ end }}"],
  ["a huge repeat", '{{ repeat 999999999 "xx" }}'],
  ["a huge pattern", `{{ regexMatch "${"a{1000}".repeat(60)}" "a" }}`],
  ["many patterns", '{{ range until 999 }}{{ regexMatch "a" "a" }}{{ end }}'],
  ["a deep list in YAML", `${"- ".repeat(20_000)}a`],
  ["deep YAML", "[".repeat(5000) + "]".repeat(5000)],
  ["YAML with aliases", "a: &a [1]\nb: *a"],
])("we cannot tell what %s gives", (_what, source) => {
  expect(renderValue(source, {}).state).toBe("cannot tell");
});

test("what cannot be told depends on the variables that the template reads, and on no other", () => {
  const source = "{{ with .a }}{{ .c }}{{ adler32sum $.b.x }}{{ end }}";
  const usual = renderText(source, { a: { c: 1 }, b: { x: "1", y: 1 }, c: 1 });
  expect(renderText(source, { a: { c: 1 }, b: { x: "1", y: 2 }, c: 2 })).toEqual(usual);
  expect(renderText(source, { a: { c: 2 }, b: { x: "1" } })).not.toEqual(usual);
  expect(renderText(source, { a: { c: 1 }, b: { x: "2" } })).not.toEqual(usual);
});

test("a value that is not known yet matters only where it is read", () => {
  const data = { known: "a", later: UNKNOWN, list: [UNKNOWN] };
  const sources = [
    "{{ .known }}",
    "{{ if .later }}{{ end }}",
    "{{ .later.field }}",
    "{{ .list }}",
    "{{ range .list }}{{ end }}",
  ];
  expect(sources.map((source) => renderText(source, data).state)).toEqual(["known", ...Array(4).fill("cannot tell")]);
});
