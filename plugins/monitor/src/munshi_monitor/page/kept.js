// Choices that outlast a reload, such as filters. Each tab keeps its own, until it is closed.

export const kept = (name) => JSON.parse(sessionStorage.getItem(name));

export const keep = (name, value) => sessionStorage.setItem(name, JSON.stringify(value));
