// Print the median time of a FreeSewing draft after warm-up, in seconds: node freesewing.mjs DESIGN
import { cisFemaleAdult38 as measurements } from "@freesewing/models";

const WARM_UP_COUNT = 99;
const SAMPLE_COUNT = 201;

const designName = process.argv[2];
const Design = (await import(`@freesewing/${designName.toLowerCase()}`))[designName];
const durations = Array.from({ length: WARM_UP_COUNT + SAMPLE_COUNT }, () => {
  const start = performance.now();
  const pattern = new Design({ measurements }).draft();
  if (pattern.setStores[0].logs.error.length) throw new Error(`${designName} logged an error while drafting`);
  return (performance.now() - start) / 1000;
});
console.log(durations.slice(WARM_UP_COUNT).sort((a, b) => a - b)[(SAMPLE_COUNT - 1) / 2]);
