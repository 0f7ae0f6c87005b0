// `npm run bench` runs every section; `npm run bench -- sqlite start-up` runs those named.
import { cpus } from "node:os";
import { ROUNDS } from "./report.js";

const SECTIONS = [
  "sqlite",
  "postgres",
  "large",
  "dialects",
  "middleware",
  "asterisk",
  "delivery",
  "dry-run",
  "reload",
  "messages",
  "crm-requests",
  "open-tasks",
  "million-calls",
  "start-up",
  "at-rest",
  "slow-disk",
];

const wanted = process.argv.length > 2 ? process.argv.slice(2) : SECTIONS;
if (wanted.some((name) => !SECTIONS.includes(name))) {
  console.error(`The sections are: ${SECTIONS.join(", ")}`);
  process.exit(1);
}
console.log(
  `Node ${process.version}, ${cpus().length} ${process.arch} cores. Median and spread of ${ROUNDS} rounds.`,
);
for (const name of wanted) {
  const section = (await import(`./sections/${name}.js`)) as {
    title: string;
    run(): Promise<void>;
  };
  console.log(`\n${section.title}`);
  await section.run();
}
