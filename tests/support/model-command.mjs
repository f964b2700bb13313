// A `--command` model: hands the prompt on stdin to the test endpoint at argv[2], and prints its text.
import { text } from "node:stream/consumers";

const [, system, user] = /^(.*?It must fit this JSON Schema:\n[^\n]*)\n\n(.*)\n$/s.exec(
  await text(process.stdin),
);
const messages = [
  { role: "system", content: system },
  { role: "user", content: user },
];
const response = await fetch(`${process.argv[2]}/chat/completions`, {
  method: "POST",
  body: JSON.stringify({ model: "scripted", messages }),
});
const body = await response.text();
if (!response.ok) {
  console.error(`${response.status} ${body}`);
  process.exit(1);
}
console.log(body.startsWith("{") ? JSON.parse(body).choices[0].message.content : body);
