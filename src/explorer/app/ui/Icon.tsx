const PATHS = {
  key: "M7.2 8.8 13.5 2.5M11 5l2 2M8 11a3 3 0 1 1-6 0 3 3 0 0 1 6 0",
  sync: "M13.5 7A5.6 5.6 0 0 0 3.2 5M3 2v3.2h3.2M2.5 9a5.6 5.6 0 0 0 10.3 2M13 14v-3.2H9.8",
  table: "M3.5 2.5h9a1 1 0 0 1 1 1v9a1 1 0 0 1-1 1h-9a1 1 0 0 1-1-1v-9a1 1 0 0 1 1-1M2.5 6.2h11M6.4 6.2v7.3",
  column: "M5.5 2.5h5v11h-5zM5.5 6h5",
  pulse: "M1.5 8.5h3L6.5 3l3 10 2-4.5h3",
  mapping: "M2 4.5h2.5c3.5 0 3.5 7 7 7H14M2 11.5h2.5c3.5 0 3.5-7 7-7H14",
  cube: "M8 1.8 13.5 5v6L8 14.2 2.5 11V5zM2.5 5 8 8l5.5-3M8 8v6.2",
  link: "M6 10l4-4M7 4.5l1-1a3.2 3.2 0 0 1 4.5 4.5l-1 1M9 11.5l-1 1A3.2 3.2 0 0 1 3.5 8l1-1",
  chart: "M3.5 13V8.5M8 13V3M12.5 13V6",
  spark: "M8 2c.5 3.5 2.5 5.5 6 6-3.5.5-5.5 2.5-6 6-.5-3.5-2.5-5.5-6-6 3.5-.5 5.5-2.5 6-6",
  pipeline: "M3 4l4 4-4 4M9 4l4 4-4 4",
  dot: "M12 8a4 4 0 1 1-8 0 4 4 0 0 1 8 0",
  pen: "M3 13l.6-3 7.2-7.2 2.4 2.4L6 12.4z",
  row: "M2 5.5h12v5H2zM6 5.5v5",
  lock: "M3.8 7.2h8.4v6.3H3.8zM5.5 7V5a2.5 2.5 0 0 1 5 0v2",
  pin: "M5.5 2.5h5M6.5 2.5v4L4 9.5h8L9.5 6.5v-4M8 9.5V14",
  search: "M11.5 7a4.5 4.5 0 1 1-9 0 4.5 4.5 0 0 1 9 0M10.4 10.4l3.3 3.3",
  theme: "M14 8A6 6 0 1 1 2 8a6 6 0 0 1 12 0M8 2v12M8 5l3-2.2M8 8.5 13 5M8 12l6-4",
  clock: "M14 8A6 6 0 1 1 2 8a6 6 0 0 1 12 0M8 4.5V8l2.3 1.5",
  chevron: "M6 3.5 10.5 8 6 12.5",
  back: "M10 3.5 5.5 8l4.5 4.5",
  check: "M3 8.5 6.5 12 13 4.5",
  alert: "M8 2.2 14.3 13.3H1.7zM8 6.5v3M8 11.4v.1",
  question: "M14 8A6 6 0 1 1 2 8a6 6 0 0 1 12 0M6.2 6.4C6.2 4 9.8 4 9.8 6.3 9.8 7.7 8 7.7 8 9.2M8 11.3v.1",
  list: "M5.5 4h8M5.5 8h8M5.5 12h8M2.5 4v.1M2.5 8v.1M2.5 12v.1",
  close: "M4 4l8 8M12 4l-8 8",
  plus: "M8 3.5v9M3.5 8h9",
  minus: "M3.5 8h9",
  fit: "M2.5 6V2.5H6M10 2.5h3.5V6M13.5 10v3.5H10M6 13.5H2.5V10",
  download: "M8 2.5v8M4.8 7.5 8 10.7l3.2-3.2M3 13.5h10",
};

export type IconName = keyof typeof PATHS;

export function Icon({ name }: { name: IconName }) {
  return (
    <svg className="icon" viewBox="0 0 16 16" aria-hidden>
      <path d={PATHS[name]} />
    </svg>
  );
}

export function Logo() {
  return (
    <svg className="logo" viewBox="0 0 28 28" aria-hidden>
      <rect width="28" height="28" rx="8" />
      <path d="M6 8c8 0 6 6 16 6M6 14h16M6 20c8 0 6-6 16-6" />
    </svg>
  );
}
