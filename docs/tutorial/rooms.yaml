openapi: 3.1.0
info: { title: Meeting rooms, version: "1" }
servers:
  - url: https://rooms.example
paths:
  /rooms:
    get:
      operationId: listRooms
      summary: List the meeting rooms.
      parameters:
        - name: min_seats
          in: query
          description: Leave out rooms with fewer seats
          schema: { type: integer, minimum: 1 }
      responses:
        "200": { description: The rooms }
  /rooms/{room}/bookings:
    post:
      operationId: bookRoom
      summary: Book a room for a whole day.
      parameters:
        - name: room
          in: path
          required: true
          description: The room's name
          schema: { type: string }
      requestBody:
        required: true
        content:
          application/json:
            schema:
              type: object
              required: [day]
              properties:
                day: { type: string, format: date, description: The day to book }
      responses:
        "201": { description: The booking }
