// A spreadsheet runs a cell that starts like a formula, and turns `007` or `SEPT2` into a number or a date.
const NOT_TEXT =
  /^[\s\d=+\-@＝＋－＠.,(#$€£']|^(true|false)$|^(jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)[a-z]*[\s\-/.]*\d[\d\s,\-/.]*$/i;

function cell(value: string | number): string {
  if (typeof value === "number") return String(value);
  return `"${NOT_TEXT.test(value) ? "'" : ""}${value.replaceAll('"', '""')}"`;
}

export function downloadCsv(name: string, rows: (string | number)[][]) {
  // Without the byte order mark, Excel does not read it as UTF-8.
  const lines = ["\uFEFF", ...rows.map((row) => `${row.map(cell).join(",")}\r\n`)];
  const link = document.createElement("a");
  link.href = URL.createObjectURL(new Blob(lines, { type: "text/csv;charset=utf-8" }));
  link.download = `${name.replace(/[^\p{L}\p{N}_.-]+/gu, "_")}.csv`;
  link.click();
  setTimeout(() => URL.revokeObjectURL(link.href), 60_000);
}
