# Written by `cpod calibrate`. Editing a value would void the promise, so none loads.
format: cpod-margins
version: 1
promise: In a new frame that has any, on average at most 20% of the car objects, detected or not, lie
  outside the safety boxes.
not_covered:
- 'Other data than the calibration''s: new frames must come from the same distribution, and the calibration
  frames must not have trained, tuned or quantized the detector.'
- Frames without such an object, and how many safety boxes are false.
- Any part of the data taken alone, such as one size, night, rain or one place.
- 'The share of all objects pooled: each frame counts once.'
- 'This one calibration: the promise is an average over calibration sets.'
- Another resolution than the calibration's, which was not recorded.
exact: true
exactness: Exact, given that the frames are independent of each other.
more_recordings_needed: 0
method:
  level: risk
  combine: max
  two_sided: false
  unit: frame
  block_seconds: null
  confidence: null
  beta: 0.0
  loss: objects
  min_height: 0.0
  match_iou: 0.5
  seed: 0
detector:
  score_threshold: 0.0
  kind: recorded
  name: simulated
resolutions: []
frames: 150
recordings: 1
is_video: false
classes:
  car:
    truths: 300
    matched: 250
    samples: 105
    units: 105
    score: multiplicative
    band_edges: []
    rules:
    - alpha: 0.2
      promise: In a new frame that has any, on average at most 20% of the car objects, detected or not,
        lie outside the safety boxes.
      score_threshold: 0.198
      quantiles:
      - [0.125001, 0.125001, 0.125001, 0.125001]
      paper_px: [11.909071, 0.690068, 17.803846, 7.219301]
    - alpha: 0.3
      promise: In a new frame that has any, on average at most 30% of the car objects, detected or not,
        lie outside the safety boxes.
      score_threshold: 0.29403
      quantiles:
      - [0.120001, 0.120001, 0.120001, 0.120001]
      paper_px: [11.412697, 0.29155, 16.983335, 6.618153]
adaptive: null
drift:
  statement: A false alarm in at most about 5% of new scenes. An alarm clears after 20 calm frames.
  features:
  - count
  - score
  - size
  mean: [0.8794040305046298, 0.6421599096032399, 4.713529904126489]
  deviation: [0.3026478267039842, 0.16772600827041217, 0.34793661066408227]
  window: 20
  level: 3.0017217503247053
  score_threshold: 0.29403
ground: null
curves:
  car:
    risk:
      score: multiplicative
      points:
      - [0.02, 0.023514, 1.185001, 1.185001, 1.185001, 1.185001]
      - [0.05, 0.068233, 0.655001, 0.655001, 0.655001, 0.655001]
      - [0.1, 0.135146, 0.315001, 0.315001, 0.315001, 0.315001]
      - [0.15, 0.180876, 0.170001, 0.170001, 0.170001, 0.170001]
      - [0.2, 0.198, 0.125001, 0.125001, 0.125001, 0.125001]
      - [0.3, 0.204061, 0.110001, 0.110001, 0.110001, 0.110001]
      - [0.4, 0.208204, 0.100001, 0.100001, 0.100001, 0.100001]
      - [0.5, 0.212431, 0.090001, 0.090001, 0.090001, 0.090001]
      - [0.6, 0.214577, 0.085001, 0.085001, 0.085001, 0.085001]
      - [0.7, 0.216745, 0.080001, 0.080001, 0.080001, 0.080001]
      - [0.8, 0.218934, 0.075001, 0.075001, 0.075001, 0.075001]
      - [0.9, 0.225636, 0.060001, 0.060001, 0.060001, 0.060001]
source:
  bags:
  - stills
  skipped_bags: {}
  class_map: {}
  frame_sketch: 0042ca400700959f27fd0174fed17501a5560ff5034c45d3fa03f8840ee804b9346335057355838406cbb16a12
    06f2e8eab1070130f8b40a9a4a7c350b2b8bfa5f0b6fae92e70d21ed84650e842f4dc91027b556a611d19edde1 1348b310bd13f9bd0819141db5bb4315819cae4a15946cd1d315df84c19e15eb5732e81796a3dafc1814f63c2d
    1a917f6df01d03e09a6c1e70ac6eea1ec612f9871f2e8da84a1f3021e3292035edba502043723fd221d0e6bec8 21ea7fc48022d33edeb3234e20a24b23d65a1420257d2eb3e326c731ac88285da4a88e28937cd8e7289935160b
    291b51f1472b1411966d2b16e04bf22b5307609e2c09a7e45a2d0f830d722fb0f98b723005777a1930c1c462dd 323a9f84a432e98296e033cfc966ca340768cb1634b46f91e036ff91ce94371109dda5371e2a92ff37520686dd
    3a587b312b3ae463b91d3b329c10663d4f5a372d3d792630633e1c7ffe353e48d28fb03eb6b0615e3f77b0ef29 3fcc0586184264d5342443045cd36e439b65da9843ce0141c943f02c51454456e7617244b177494b459f5d14b9
    46103a59d74632b481af47d0a98b284899fb910c489d8df78e491396c3a4499fe5920849b8b887754b0bee01c9 4b28c582e54c9c79ba3a4f7348cf964f84175c5e4fee14737c50145ab6d6516ab119ee517b53ef2251c5e6d35c
    51f58aea3c527df595725340ce3b76539dcf253053df9ae6e053fd7f4d9a547d87c05855b7a7db5357827c78f2 5891714f8b58a518e58f5b4065a1465b550cedb45bfc63e4725c087796135f9bac87865fa569e999602037ab77
    614037180563e8e033bf644c6e31f3657c640df165b8aa52aa65c830c02067ae51b0a168f7d64cf869e1bbc687 6a67389a986aac458a906c6aefe4466cda60ca886cebbe05ed6e8178b3336e97c0b5f070e5443f8a70e94e933a
    712934a6757192acfc717213e65f8672b1e3eb0c72bf0d4a8a72e46b2ed5739ee26181747e766172751576682c 7580dc9c05777a0ecfd378a6b61b4c7948bb20327c9b99b5a27d792012c77d7b89d54a7e5e253fa87e9b92524b
    7f68b164197fd64e56e3810a605d2581f73e284b82577ad2ed833e78a3c283e6a439d0840f4c1967847c46a48a 85a3ed9dc88630c5462b8725b22a9a87d79762c889d87395e18c5586e3af8cbf0b67c38cd7e259c28f634dbb2e
    904858a5259139b4543a92814d255394fbd68fa1950bb41c5e9571a31fc095eee6fb0896a5fd08b99769c47d65 980aa09c5d9a49a1fe169b0c5882b19b596d30a09bddab5cad9c10d00c069c2f2f88a69c877b40029e82126503
    9f902642e89fa7b5294b9fe4101371a05c0464eda16e6e504fa203c276a8a3ad25a97fa44315d69ca4f9bbb450 a544223e9aa5fc51c9f0a7ad814e0da808133f6eaa26371e0cab77f27c47abbfd68996abe07ccd2dabe57a8378
    ac270baa03ac482f0b3eada105ad1bada9082912adf2ea988eae036626eaaf262c9b90af3e0108c3af6a77f509 af7b939b2eb28c2aa678b3c45bded8b43b1d60e5b6865418fdb6eaece36cb7131d14b7b75a096e01b7ecaae072
    b82ea1438db8c0889f11b92c3b7858b945462bd4bb400f3d52bb7558ab77bc6caa129ebc9ec15c9dbca301b3a4 bcba84db56bd0b296f0bbd2ef966d1bda76cda4ebe7885d7f1bf652ab4ccbf8484d28dbfca2febf8c03b6c86a5
    c08f121d96c0f1090b16c215773f35c4d935a4d7c4de090c00c594159aaac6d585566dcaa9570580cae459a726 cb98832ebfcba1eac202cbff7683a4cc4d7d8014d02807eab9d11f4caa25d15bf17d23d21ffa2f25d44e901319
    d4e5987979d50888a9c2d5a465b8a2d7443634e7d7800364bfd8b6558ad4d9e3c6d13cdb43bdc285db7bc156d9 dca513f15bddbb6014e9dee2656404e020f9367fe399b8e976e5523aa7e0e5d2f89c0de906bf6d53ea833eb80e
    eb367fe90bee43909e73ee8559b9e7ef53be1855f16a925daaf49bbd021bf641fe34eaf66717a7baf71978fa59 f7c423f3e1f813597f45f873b3616ef9d75776e0fa48a78512fb2b4b478efba8ceb94cfc5959c1bcfce72b3b72
    fd6502ba42feaa82f666ffaa937c86
checksum: sha256:f0648cccda95bee5b293f5f9496a95769afed38c5bf68456fdd976ba7ee87fe3
