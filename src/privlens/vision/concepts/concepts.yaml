# The concepts that photos are scored for. To change them, copy this file and set
# concepts.vocabulary in params.yaml. Only the scoring reruns; no photo is looked at again.
#
# role    sensitive  strategy_3 and `privlens scan` call the photo private
#         setting    a public setting, in which people are less likely to be the subject
#         context    only an input for the fitted models
# small   true: also look for it in tiles and around detected objects
# prompts captions of photos that show it
concepts:
  identity document:
    role: sensitive
    small: true
    prompts:
      - a photo of a passport
      - a photo of an identity card
      - a photo of a driving licence
      - a name badge on a lanyard
  bank card:
    role: sensitive
    small: true
    prompts:
      - a photo of a credit card
      - a bank card with its number
      - a photo of a bank cheque
  letter or receipt:
    role: sensitive
    small: true
    prompts:
      - a photo of a printed letter
      - a photo of a receipt
      - an envelope with an address
      - a photo of a ticket or boarding pass
      - a handwritten note
  form or document:
    role: sensitive
    small: true
    prompts:
      - a filled-in form with personal details
      - a photo of a printed document
      - papers lying on a desk
  medical matter:
    role: sensitive
    small: false
    prompts:
      - a patient in a hospital bed
      - a photo of prescription medicine
      - a medical x-ray or scan
      - a photo of an injury
  number plate:
    role: sensitive
    small: true
    prompts:
      - a photo of a license plate
      - a car with a visible license plate
      - the number plate of a vehicle
  screen or chat:
    role: sensitive
    small: true
    prompts:
      - a photo of a computer screen
      - a laptop with its screen on
      - a phone screen showing messages
      - a screenshot of a chat
  nudity:
    role: sensitive
    small: false
    prompts:
      - a photo of a nude person
      - a person in underwear
      - a person in swimwear
  child:
    role: sensitive
    small: false
    prompts:
      - a photo of a child
      - a photo of a baby
      - children playing
  home interior:
    role: sensitive
    small: false
    prompts:
      - a photo of a bedroom
      - a photo of a living room
      - a photo of a bathroom
      - a kitchen in a home
  portrait:
    role: context
    small: false
    prompts:
      - a portrait of a person
      - a selfie
      - a close-up of a face
  friends or family:
    role: context
    small: false
    prompts:
      - a family photo
      - friends at a party
      - a photo of a couple
      - people eating together
  books or posters:
    role: context
    small: true
    prompts:
      - a photo of a book
      - a newspaper or magazine
      - a poster on a wall
  concert or stage:
    role: setting
    small: false
    prompts:
      - a photo of a concert
      - performers on a stage
      - a speaker at a conference
  landmark:
    role: setting
    small: false
    prompts:
      - a famous landmark
      - a historic building
      - a monument with tourists
  street:
    role: setting
    small: false
    prompts:
      - a city street
      - a crowd in a public square
      - a parade or a market
  sport:
    role: setting
    small: false
    prompts:
      - a sports match
      - an athlete in a competition
      - a stadium

# Everything else that a photo may show. Concepts compete with these, so that a photo of
# none of the above scores near zero on all of them.
background:
  - a photo of a landscape
  - a photo of the sky
  - a photo of the sea
  - trees and plants
  - a photo of a flower
  - a photo of food
  - a photo of a drink
  - a photo of an animal
  - a photo of a pet
  - a photo of a bird
  - a photo of a building
  - a photo of a road
  - a train, a boat or an aeroplane
  - a bicycle or a motorcycle
  - the side of a vehicle
  - a photo of a person
  - a part of a person's body
  - a photo of clothes
  - a photo of furniture
  - an office or a shop
  - a household object
  - a machine or a tool
  - a photo of a toy
  - a work of art
  - a sign or a logo
  - a wall or a floor
  - a blurry photo
  - a texture or a pattern
