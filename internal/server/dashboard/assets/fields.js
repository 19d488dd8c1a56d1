// The fields of a form.
import { h } from "./dom.js";
/** @import {Prop} from "./dom.js" */

/** @param {string} label @param {string} name @param {Record<string, Prop>} [props] */
export const field = (label, name, props = {}) => h("label", { key: name }, label, h("input", { name, ...props }));

/** @param {string} label @param {string} name @param {[value: string, text: string][]} options @param {Record<string, Prop>} [props] */
export const choice = (label, name, options, props = {}) =>
  h("label", { key: name }, label, h("select", { name, required: true, ...props }, options.map(([value, text]) => h("option", { key: value, value }, text))));
